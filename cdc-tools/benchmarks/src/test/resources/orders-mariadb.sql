create table orders (id bigint primary key, customer_id int, status varchar(16), amount decimal(12,2),
                     created_at timestamp(6) null, note text, flag boolean, uid char(36));
create procedure fill(first bigint, last bigint)
  execute immediate concat('insert into orders select seq, seq * 7919 % 100000, ''NEW'', seq * 31 % 1000000 / 100, sysdate(6),
    left(concat(md5(seq), md5(-cast(seq as signed))), 60), seq % 2, uuid() from seq_', first, '_to_', last);
-- 1,000,000 changes: 10,000 transactions of 60 inserts, 30 updates and 10 deletes.
create procedure backlog()
  for t in 0..9999 do
    start transaction;
    call fill(t * 60 + 1, t * 60 + 60);
    update orders set status = 'PAID', amount = amount + 1 where id between t * 60 + 1 and t * 60 + 30;
    delete from orders where id between t * 60 + 51 and t * 60 + 60;
    commit;
  end for;
