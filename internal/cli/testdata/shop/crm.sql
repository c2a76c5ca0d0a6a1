CREATE TABLE customers (id INT PRIMARY KEY, mobile VARCHAR(24));
INSERT INTO customers VALUES (1, '10000000001'), (2, '10000000002'), (3, '10000000003');
CREATE TABLE suppliers (id INT PRIMARY KEY, mobile VARCHAR(24));
INSERT INTO suppliers VALUES (1, '10000000002'), (2, '10000000099');
CREATE TABLE web_orders (number INT, buyer INT, phone VARCHAR(24), FOREIGN KEY (buyer) REFERENCES customers (id));
INSERT INTO web_orders VALUES (1, 2, '10000000001'), (2, 3, '10000000003');
CREATE TABLE blacklist (customer_id INT);
INSERT INTO blacklist VALUES (1);
CREATE TABLE signups (email VARCHAR(40));
