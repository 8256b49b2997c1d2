//! A setting is played as written, or refused by name.

use trustmarket::config::parse_value;
use trustmarket::lang::Lang;

use crate::{has_hangul, parse};

/// Why `toml` is refused, in English. It must be said in Korean too.
#[track_caller]
fn refusal(toml: &str) -> String {
    let error = parse(toml).and_then(|config| config.scenario()).err().expect("it was accepted");
    assert!(has_hangul(&Lang::Ko.show(format_args!("{error:#}"))), "{error:#}");
    format!("{error:#}")
}

#[test]
fn a_number_that_is_not_finite_is_refused_wherever_it_stands() {
    let places = [
        ("rounds = [{minutes = X}]", "minutes"),
        ("rounds = [{costs = {lamp = X}}]", "lamp"),
        ("shops = [{cost = X}]", "cost"),
        ("shops = [{leaves = X}]", "leaves"),
        ("shops = [{params = {open = X}}]", "open"),
        ("switches = {newcomer_slot = X}", "newcomer_slot"),
        ("seconds_per_order = X", "seconds_per_order"),
    ];
    for (template, key) in places {
        let valid = if key == "newcomer_slot" {
            "0.5"
        } else if key == "open" {
            "1.5"
        } else {
            "25"
        };
        parse(&template.replace('X', valid)).unwrap().scenario().map(drop).unwrap();
        for number in ["nan", "inf", "-inf"] {
            let said = refusal(&template.replace('X', number));
            assert!(said.contains(key) && said.contains("not a finite number"), "{said}");
        }
    }
}

#[test]
fn a_typed_value_that_is_not_finite_is_refused_with_its_key() {
    assert_eq!(parse_value("seed", " 4 ").unwrap(), 4);
    for typed in ["nan", "+inf", "[1, nan]", "{open = inf}"] {
        assert!(format!("{:#}", parse_value("some.key", typed).unwrap_err()).starts_with("some.key="));
    }
}

#[test]
fn fake_receipts_count_toward_the_size_of_a_run() {
    let market = |orders: u64| {
        format!(
            "seconds_per_order = 600
            rounds = [{{orders = {orders}}}]
            shops = [{{strategy = 'forger', params = {{every = 1}}}}]
            buyers = [{{}}]"
        )
    };
    assert_eq!(parse(&market(100)).unwrap().scenario().unwrap().size(), 60_100);
    assert!(refusal(&market(40_000)).contains("over the limit"));
}

#[test]
fn a_key_that_would_have_no_effect_is_refused() {
    for (toml, key) in [
        ("shops = [{haggle = 'eager'}]", "haggle"),
        ("buyers = [{cost = 2}]", "cost"),
        ("buyers = [{}, {strategy = 'review-bot', review = 'wary'}]", "review"),
        ("buyers = [{strategy = 'rust', haggle = 'eager'}]", "haggle"),
        ("shops = [{params = {opne = 1.2}}]", "opne"),
        ("switches = {veiw = 'full'}", "veiw"),
        ("shops = [{name = 'one', strategy = ''}]", "strategy"),
    ] {
        assert!(refusal(toml).contains(key), "{toml}");
    }
}
