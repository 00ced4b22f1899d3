/* The scaling and the names of the data that the core was made for. */
#include "{{ name }}_driver.h"

const {{ name }}_scaling {{ name }}_data_scaling = {
#if {{ name }}_HAS_DOUBLE
{%- for field in line_fields %}
{{ field }}
{%- endfor %}
#else
    .lines_crc = {{ "{:#010x}"|format(lines_crc) }}u,
#endif
{%- for field in other_fields %}
{{ field }}
{%- endfor %}
};

const char *const {{ name }}_input_names[{{ name }}_ROW_INPUT_SLOTS] = {
{%- for input in input_names %}
    {{ input }},
{%- endfor %}
};
