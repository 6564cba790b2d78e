create table products (id bigint primary key, name varchar(100));
create table orders (id bigint primary key, status varchar(20));
create table order_lines (id bigint primary key, order_id bigint not null, quantity int, foreign key (order_id) references orders (id));
create table documents (id varchar(36) primary key, order_id bigint, line_count bigint);
insert into products values (1, 'Tea'), (2, 'Coffee'), (3, 'Cocoa');
