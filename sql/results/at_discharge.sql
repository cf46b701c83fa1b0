-- Where each index episode ended, spelled as the features of these names are.
SELECT encounter_id, plain(site) AS site, plain(payer) AS payer, lower(unit::VARCHAR) AS unit, lower(service::VARCHAR) AS service
FROM (
    {% include "results/last_records.sql" %}

)
