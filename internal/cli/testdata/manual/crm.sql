CREATE TABLE user_info (user_id BIGINT PRIMARY KEY, name TEXT, mobile TEXT, email TEXT, city TEXT, zip TEXT, age INT, unsubscribed INT, last_login DATETIME);
INSERT INTO user_info VALUES
  (3,  'Lee',  '10000000003', 'lee@example.com',  '北京', '1', 40, 0, '2024-06-01 10:00:00'),
  (4,  'Ann',  '10000000004', 'ann@example.com',  'Oslo', '2', 35, 1, '2024-06-02 10:00:00'),
  (42, '王芳', '10000000042', 'wang@example.com', '北京', '2', 30, 0, NULL);
CREATE TABLE orders (order_id BIGINT PRIMARY KEY, user_id BIGINT, amount DECIMAL(10,2), paid_at DATETIME);
INSERT INTO orders VALUES (1, 4, 120.50, '2024-06-01 10:00:00');
