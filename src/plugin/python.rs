//! The Python that is carried within: the host of a strategy file, and the files that a student starts from.

/// The host's modules, in the order in which they import one another.
pub const MODULES: [(&str, &str); 8] = [
    ("_boot", include_str!("../../python/trustmarket/_boot.py")),
    ("_records", include_str!("../../python/trustmarket/_records.py")),
    ("strategy", include_str!("../../python/trustmarket/strategy.py")),
    ("_loading", include_str!("../../python/trustmarket/_loading.py")),
    ("_memory", include_str!("../../python/trustmarket/_memory.py")),
    ("_hooks", include_str!("../../python/trustmarket/_hooks.py")),
    ("_wire", include_str!("../../python/trustmarket/_wire.py")),
    ("_host", include_str!("../../python/trustmarket/_host.py")),
];

pub const FIRST_BUYER: &str = include_str!("../../assets/templates/buyer.py");
pub const FIRST_SHOP: &str = include_str!("../../assets/templates/shop.py");

/// A class agent's folder.
pub const AGENT_FILES: [(&str, &str); 5] = [
    ("agent.json", include_str!("../../assets/templates/agent/agent.json")),
    ("my_buyer.py", include_str!("../../assets/templates/agent/my_buyer.py")),
    ("my_shop.py", include_str!("../../assets/templates/agent/my_shop.py")),
    ("README.md", include_str!("../../assets/templates/agent/README.md")),
    (".gitignore", include_str!("../../assets/templates/agent/gitignore")),
];
