CREATE TABLE user_info (user_id BIGINT PRIMARY KEY, name VARCHAR(40), mobile VARCHAR(24), city VARCHAR(20), age INT);
INSERT INTO user_info VALUES
  (1, '王芳',            '10000000001',       '北京', 30),
  (2, '王芳 (old)',      '+86 100-0000-0001', '北京', 28),
  (3, 'Lee, "Jr."',      '10000000003',       '北京', 40),
  (4, 'bought lately',   '10000000004',       '北京', 35),
  (5, 'too old',         '10000000005',       '北京', 41),
  (6, 'elsewhere',       '10000000006',       '上海', 30),
  (7, NULL,              NULL,                '北京', 25),
  (8, 'of unknown age',  '10000000008',       '北京', NULL);
CREATE TABLE orders (order_id BIGINT PRIMARY KEY, user_id BIGINT, paid_at DATETIME);
INSERT INTO orders VALUES (1, 4, '2024-06-01 10:00:00'), (2, 3, '2023-01-01 10:00:00'), (3, 6, '2024-06-02 10:00:00');
