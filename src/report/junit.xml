<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="millrig" tests="{{ tests.len() }}" failures="{{ failures }}" errors="{{ errors }}">
{%- for test in tests %}
<testcase classname="millrig" name="{{ test.scenario }}">
{%- if let Some(first) = test.problems.first() %}
{%- if test.broken %}<error message="{{ first }}"/>{% else %}<failure message="{{ first }}">{{ test.problems.join("\n") }}</failure>{% endif %}
{%- endif -%}
</testcase>
{%- endfor %}
</testsuite>
</testsuites>
