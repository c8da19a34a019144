"""The PTO dialect: enums, attributes, types, hardware tables and op declarations."""
