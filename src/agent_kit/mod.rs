//! From here to class: a strategy as the commands of `agent.json`, and the market test.
