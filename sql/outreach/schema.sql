-- SQLite, in output/state/. Rows are only added. Times are ISO 8601 in UTC, of one length, so they sort as text.

-- One row per entry. One that `corrects` another takes its place, and keeps its `called_at`.
CREATE TABLE IF NOT EXISTS calls (
    call_id INTEGER PRIMARY KEY,
    patient_id TEXT NOT NULL,
    encounter_id TEXT,
    outcome TEXT NOT NULL,
    call_back_on TEXT,
    note TEXT NOT NULL,
    recorded_by TEXT NOT NULL,
    called_at TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    -- The time of the list that the caller worked from.
    listed_at TEXT,
    corrects INTEGER UNIQUE,
    -- The same request sent twice has one key.
    request_key TEXT UNIQUE
);

CREATE INDEX IF NOT EXISTS calls_of_patient ON calls (patient_id, called_at);

CREATE VIEW IF NOT EXISTS entries AS
SELECT
    call_id, patient_id, encounter_id, outcome, call_back_on, note, recorded_by, called_at, recorded_at, listed_at,
    corrects, EXISTS (SELECT 1 FROM calls AS later WHERE later.corrects = calls.call_id) AS is_corrected
FROM calls;

-- One row per episode, when it is first flagged. Only the row that assigns a person has an `arm`.
CREATE TABLE IF NOT EXISTS flags (
    study TEXT NOT NULL,
    encounter_id TEXT,
    patient_id TEXT NOT NULL,
    window_days INTEGER,
    discharged_at TEXT,
    closes_at TEXT,
    flagged_at TEXT NOT NULL,
    risk REAL NOT NULL,
    arm TEXT,
    hold_back REAL
);

-- One row. Arms are drawn from it, so a person gets the same one again after an older backup is restored.
CREATE TABLE IF NOT EXISTS lottery (secret BLOB NOT NULL);

INSERT INTO lottery SELECT randomblob(32) WHERE NOT EXISTS (SELECT 1 FROM lottery);
