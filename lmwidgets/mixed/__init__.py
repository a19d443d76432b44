"""Linear mixed models, as lme4 fits them and lmerTest tests them."""
