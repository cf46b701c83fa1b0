# One row per discharge, with counts over its stay. The label is an admission in the next 30 days.
predicates:
  admission: { code: ADMISSION }
  discharge: { code: DISCHARGE }
  diagnosis: { code: { regex: "^DIAGNOSIS//" } }
  procedure: { code: { regex: "^PROCEDURE//" } }
  medication: { code: { regex: "^MEDICATION//" } }
  lab: { code: { regex: "^LAB//" } }

trigger: discharge

windows:
  stay:
    start: end <- admission
    end: trigger
    start_inclusive: true
    end_inclusive: true
    index_timestamp: end
    # ACES counts only the predicates that a window names. These bounds exclude no stay.
    has:
      diagnosis: (0, None)
      procedure: (0, None)
      medication: (0, None)
      lab: (0, None)
  target:
    start: trigger
    end: start + 30d
    start_inclusive: false
    end_inclusive: true
    label: admission
