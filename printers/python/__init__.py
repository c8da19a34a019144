"""Python out (`writer`) and back in (`reader`)."""
