-- The UCUM code of each unit concept. The usual ones are listed, for an export without its vocabulary.
WITH usual (id, code) AS (
    VALUES
    ('8653', '[degC]'), ('586323', 'Cel'), ('9289', '[degF]'), ('8541', '/min'), ('8483', '{counts}/min'),
    ('8876', 'mm[Hg]'), ('8554', '%'), ('8728', '%{sat}'), ('9234', '%{vol}'), ('720868', '{fraction}'),
    ('44777566', '[score]'), ('9529', 'kg'), ('8504', 'g'), ('8739', '[lb_us]'), ('9373', '[oz_av]'), ('8582', 'cm'),
    ('9546', 'm'), ('9330', '[in_us]'), ('9327', '[in_i]'), ('8555', 's'), ('8840', 'mg/dL'), ('8751', 'mg/L'),
    ('8859', 'ug/mL'), ('8713', 'g/dL'), ('8636', 'g/L'), ('8845', 'pg/mL'), ('8725', 'ng/L'), ('8753', 'mmol/L'),
    ('8749', 'umol/L'), ('8729', 'pmol/L'), ('9557', '10*-3.eq/L'), ('44777604', 'L/L'), ('8848', '10*3/uL'),
    ('8961', '10*3/mm3'), ('8792', 'K/uL'), ('9444', '10*9/L'), ('8647', '/uL'), ('8785', '/mm3'),
    ('8784', '{cells}/uL'), ('8888', '{cells}/mm3'), ('8645', '[U]/L'), ('8923', '[iU]/L'), ('32995', 'ukat/L'),
    ('8842', 'ng/mL'), ('9579', 'mmol/mol'), ('8523', '{ratio}')
),

exported AS (
    SELECT id, code FROM concepts WHERE vocabulary = 'UCUM'
)

FROM exported
UNION ALL
FROM usual ANTI JOIN exported USING (id)
