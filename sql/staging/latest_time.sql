greatest({% for column in table.columns if column.type in ("time", "date") %}{{ column.name }}::TIMESTAMPTZ, {% endfor %}NULL)
