-- One row of counts: how the rows of a `snapshot` differ from the same rows of `model_rows`.
WITH paired AS (
    SELECT
        frozen.label,
        fresh.encounter_id IS NULL AS is_gone,
        fresh.label IS NOT NULL AS is_comparable,
        fresh.label <> frozen.label AS is_relabelled,
        {% for name in names %}
        fresh.{{ name | identifier }} IS DISTINCT FROM frozen.{{ name | identifier }} AS differs_{{ loop.index }},
        {% endfor %}
        (fresh.label, fresh.split) IS DISTINCT FROM (frozen.label, frozen.split)
            {% for name in names %} OR differs_{{ loop.index }}{% endfor %} AS is_changed,
        -- A rolling export cuts the history of its older rows, which changes no meaning.
        NOT is_gone AND coalesce(frozen.predicted_at >= (SELECT quantile_disc(predicted_at, 0.5) FROM snapshot), true) AS is_later
    FROM snapshot AS frozen
    LEFT JOIN model_rows AS fresh
        ON fresh.encounter_id = frozen.encounter_id
        AND fresh.window_days IS NOT DISTINCT FROM frozen.window_days
        AND fresh.checkpoint_days IS NOT DISTINCT FROM frozen.checkpoint_days
),

-- Labelled rows of the snapshot's own period that it lacks. Held-out rows are never sampled out.
of_its_period AS (
    SELECT encounter_id NOT IN (SELECT encounter_id FROM snapshot) AS has_joined
    FROM model_rows
    WHERE label IS NOT NULL
        AND (split = 'test' OR NOT $is_sampled)
        AND coalesce(predicted_at <= (SELECT max(predicted_at) FROM snapshot), true)
)

SELECT
    count(*) AS rows,
    count(*) FILTER (is_changed) AS changed,
    count(*) FILTER (is_gone) AS gone,
    count(*) FILTER (label = 1) AS events,
    count(*) FILTER (is_relabelled) AS relabelled,
    count(*) FILTER (is_comparable) AS comparable,
    (SELECT count(*) FILTER (has_joined) FROM of_its_period) AS joined,
    (SELECT coalesce(avg(has_joined::INTEGER), 0) FROM of_its_period) AS joined_share,
    [
        {% for name in names %}
        avg(if(is_later, differs_{{ loop.index }}::INTEGER, NULL)),
        {% endfor %}
    ]::DOUBLE[] AS changed_shares
FROM paired
