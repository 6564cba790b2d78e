-- A deleted line has to say which order it belonged to.
alter table order_lines replica identity full;
