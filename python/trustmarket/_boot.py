"""Builds the package from the code that the binary sends, so that a strategy needs nothing installed."""

import sys


def install(modules: dict[str, object]) -> None:
    """`modules` holds each module's compiled code, in the order in which they import one another."""
    module_type = type(sys)
    package = sys.modules["trustmarket"] = module_type("trustmarket")
    vars(package).update(__path__=[], _compiled=modules)
    for name, code in modules.items():
        module = sys.modules[f"trustmarket.{name}"] = module_type(f"trustmarket.{name}")
        setattr(package, name, module)
        exec(code, vars(module))  # type: ignore[arg-type]
    for name, value in vars(package.strategy).items():
        if isinstance(value, type) and value.__module__ == "trustmarket.strategy":
            setattr(package, name, value)
