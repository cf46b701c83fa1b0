-- Blood tests, by their item ids, as in mimic-code and d_labitems. Other tests are not staged.
WITH known_tests (measure, itemids) AS (
    VALUES
        ('glucose', ['50931', '50809', '52569']),
        ('creatinine', ['50912', '52024', '52546']),
        ('ptt', ['51275']),
        ('hematocrit', ['51221', '50810', '51638']),
        ('hemoglobin', ['51222', '50811']),
        ('bicarbonate', ['50882', '50803', '50804']),
        ('potassium', ['50971', '50822', '52610']),
        ('sodium', ['50983', '50824', '52623']),
        ('wbc', ['51301', '51300', '51755']),
        ('platelets', ['51265']),
        ('crp', ['50889']),
        ('bun', ['51006', '52647']),
        ('nt_probnp', ['50963']),
        ('lipase', ['50956']),
        ('alt', ['50861']),
        ('bilirubin_total', ['50885']),
        ('albumin', ['50862', '53085']),
        ('inr', ['51237', '51675']),
        ('lactate', ['50813', '52442', '53154']),
        ('hba1c', ['50852']),
        ('troponin_i', ['51002', '52642']),
        ('troponin_t', ['51003'])
)

SELECT
    labevents.subject_id AS patient_id,
    labevents.hadm_id AS encounter_id,
    tests.measure,
    labevents.valuenum AS value,
    labevents.valueuom AS unit,
    labevents.charttime AS measured_at,
    labevents.storetime AS resulted_at
FROM labevents
JOIN (SELECT measure, unnest(itemids) AS itemid FROM known_tests) AS tests USING (itemid)
WHERE labevents.valuenum IS NOT NULL
