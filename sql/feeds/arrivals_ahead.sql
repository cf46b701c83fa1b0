-- Nobody books an unplanned arrival. One that lies years ahead is a slip of the hand, and no fault of a clock.
SELECT count(*)
FROM refused_encounters
WHERE is_ahead AND kind IN ('emergency', 'inpatient', 'observation') AND NOT planned AND day BETWEEN $day AND $day + 7
