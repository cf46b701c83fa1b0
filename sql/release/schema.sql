-- The tables that every warehouse has, even when they are empty. A study's other results add their own.
CREATE SCHEMA staged;
CREATE SCHEMA quality;
CREATE SCHEMA cohorts;
CREATE SCHEMA features;
CREATE SCHEMA results;

CREATE TABLE quality.findings (
    table_name VARCHAR, check_name VARCHAR, severity VARCHAR, "rows" BIGINT, file VARCHAR, column_name VARCHAR,
    advice VARCHAR
);

CREATE TABLE quality.rejected (table_name VARCHAR, file VARCHAR, reason VARCHAR, "row" VARCHAR);

CREATE TABLE quality.row_counts (
    table_name VARCHAR, "read" BIGINT, staged BIGINT, duplicate BIGINT, superseded BIGINT, rejected BIGINT
);

CREATE TABLE quality.recognised (table_name VARCHAR, what VARCHAR, "rows" BIGINT, recognised BIGINT);

CREATE TABLE quality.support (study VARCHAR, is_supported BOOLEAN, missing VARCHAR);

CREATE TABLE results.provenance (
    study VARCHAR, "extract" VARCHAR, as_of VARCHAR, model_id VARCHAR, trained_at TIMESTAMPTZ, built_at TIMESTAMPTZ,
    status VARCHAR, is_simulated BOOLEAN
);

CREATE TABLE results.freshness (table_name VARCHAR, study VARCHAR, "extract" VARCHAR, extract_ends_at TIMESTAMPTZ);

CREATE TABLE results.studies (
    study VARCHAR, title VARCHAR, status VARCHAR, outcome VARCHAR, window_days INTEGER,
    episodes BIGINT, patients BIGINT, labelled BIGINT, events BIGINT, train_events BIGINT, test_events BIGINT,
    train_events_needed INTEGER, test_events_needed INTEGER,
    model VARCHAR, model_title VARCHAR, auroc DOUBLE, auroc_low DOUBLE, auroc_high DOUBLE,
    model_id VARCHAR, trained_at TIMESTAMPTZ, because VARCHAR, effort VARCHAR,
    "extract" VARCHAR, as_of VARCHAR, is_simulated BOOLEAN, built_at TIMESTAMPTZ, version VARCHAR,
    row_noun VARCHAR, event_noun VARCHAR, labelled_patients BIGINT, has_real_dates BOOLEAN, rule VARCHAR,
    likely_leaks VARCHAR, is_validation BOOLEAN, has_training_rows BOOLEAN, is_model_simulated BOOLEAN,
    has_called_rows BOOLEAN, skill VARCHAR
);

CREATE TABLE results.attrition (study VARCHAR, step INTEGER, criterion VARCHAR, episodes BIGINT, patients BIGINT);

CREATE TABLE results.decisions (
    study VARCHAR, encounter_id VARCHAR, episode_id VARCHAR, failed_criterion VARCHAR, planned_return_id VARCHAR
);

CREATE TABLE results.metrics (
    study VARCHAR, model VARCHAR, is_chosen BOOLEAN, split VARCHAR, window_days INTEGER, checkpoint_days INTEGER,
    subgroup VARCHAR, metric VARCHAR, value DOUBLE, low DOUBLE, high DOUBLE, is_hidden BOOLEAN
);

CREATE TABLE results.predictions (
    study VARCHAR, model VARCHAR, is_chosen BOOLEAN, encounter_id VARCHAR, patient_id VARCHAR, window_days INTEGER,
    checkpoint_days INTEGER, split VARCHAR, label INTEGER, risk DOUBLE, is_flagged BOOLEAN
);

CREATE TABLE results.rates (
    study VARCHAR, "by" VARCHAR, level VARCHAR, period DATE, stays BIGINT, observed BIGINT, expected DOUBLE,
    ratio DOUBLE, low DOUBLE, high DOUBLE
);

CREATE TABLE results.worklist (
    study VARCHAR, rank INTEGER, encounter_id VARCHAR, patient_id VARCHAR, window_days INTEGER, risk DOUBLE,
    is_flagged BOOLEAN, judgement VARCHAR, reasons VARCHAR, discharged_at TIMESTAMPTZ, closes_at TIMESTAMPTZ, days_left DOUBLE,
    site VARCHAR, is_provisional BOOLEAN, contact MAP(VARCHAR, VARCHAR), model_id VARCHAR, scored_at TIMESTAMPTZ,
    risk_at_discharge DOUBLE, discharge_encounter_id VARCHAR, is_stale BOOLEAN, cautions VARCHAR
);

CREATE TABLE results.inpatients (
    study VARCHAR, encounter_id VARCHAR, patient_id VARCHAR, stay_day INTEGER, site VARCHAR, unit VARCHAR, risk DOUBLE,
    rank INTEGER, reasons VARCHAR, morning DATE, admitted_at TIMESTAMPTZ, current_encounter_id VARCHAR,
    contact MAP(VARCHAR, VARCHAR), model_id VARCHAR, is_stale BOOLEAN, cautions VARCHAR
);

CREATE TABLE results.calls (
    call_id BIGINT, patient_id VARCHAR, encounter_id VARCHAR, outcome VARCHAR, call_back_on DATE, note VARCHAR,
    recorded_by VARCHAR, called_at TIMESTAMPTZ, recorded_at TIMESTAMPTZ, listed_at TIMESTAMPTZ, corrects BIGINT,
    counts BOOLEAN
);

CREATE TABLE results.flags (
    study VARCHAR, encounter_id VARCHAR, patient_id VARCHAR, window_days INTEGER, discharged_at TIMESTAMPTZ,
    closes_at TIMESTAMPTZ, flagged_at TIMESTAMPTZ, risk DOUBLE, arm VARCHAR, hold_back DOUBLE, is_held_back BOOLEAN,
    outcome_at TIMESTAMPTZ, had_event BOOLEAN
);

CREATE TABLE results.scores (
    study VARCHAR, encounter_id VARCHAR, patient_id VARCHAR, window_days INTEGER, risk DOUBLE, is_provisional BOOLEAN,
    model_id VARCHAR, "extract" VARCHAR, scored_at TIMESTAMPTZ, run_at TIMESTAMPTZ, is_prospective BOOLEAN,
    risk_at_discharge DOUBLE
);
