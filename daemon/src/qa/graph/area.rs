//! The area of the product that a route or a file belongs to.

use std::collections::{BTreeMap, BTreeSet};

/// Parts of paths that say how code is laid out, and not what it is for.
const STRUCTURAL: [&str; 30] = [
    "api",
    "app",
    "apps",
    "cmd",
    "com",
    "components",
    "crates",
    "doc",
    "docs",
    "index",
    "internal",
    "java",
    "js",
    "lib",
    "main",
    "mod",
    "modules",
    "org",
    "packages",
    "pages",
    "pkg",
    "rest",
    "routes",
    "spec",
    "specs",
    "src",
    "test",
    "tests",
    "ts",
    "utils",
];

/// The config's `[graph.areas]`.
#[derive(Clone, Copy)]
pub struct Areas<'a>(pub &'a BTreeMap<String, String>);

pub fn slug(name: &str) -> String {
    let mut slug = String::new();
    let befores = [' '].into_iter().chain(name.chars());
    for (before, c) in befores.zip(name.chars()).filter(|(_, c)| c.is_ascii_alphanumeric()) {
        let begins_a_word =
            !before.is_ascii_alphanumeric() || before.is_lowercase() && c.is_uppercase();
        slug.extend((begins_a_word && !slug.is_empty()).then_some('-'));
        slug.push(c.to_ascii_lowercase());
    }
    slug
}

/// Or documentation: what follows the code, and is none of it.
pub fn is_a_test(path: &str) -> bool {
    path.split(['/', '.', '_']).any(|part| matches!(part, "test" | "tests" | "docs"))
}

/// The parts of a path that could name an area, outermost first.
fn names(path: &str) -> impl Iterator<Item = String> {
    let parts = path.split('/').filter_map(|part| part.split('.').next()).map(slug);
    parts.filter(|name| {
        name.trim_start_matches('v').contains(char::is_alphabetic) && !STRUCTURAL.contains(&&**name)
    })
}

impl Areas<'_> {
    /// By the longest entry that is the path, or a folder of it.
    fn mapped(self, path: &str) -> Option<String> {
        let fits = |(start, _): &(&String, _)| {
            let start = start.trim_start_matches("./").trim_end_matches(['/', '*']);
            path.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0
            .iter()
            .filter(fits)
            .max_by_key(|(start, _)| start.len())
            .map(|(_, area)| area.clone())
    }

    pub fn of_route(self, route: &str) -> Option<String> {
        self.mapped(route).or_else(|| names(route).next())
    }

    /// A file at the top, such as a README, is in none.
    pub fn of_file(self, path: &str) -> Option<String> {
        self.mapped(path).or_else(|| names(path).next().filter(|_| path.contains('/')))
    }

    /// Those of `known` that a change to the file may be in: `cart` for `src/CartView.tsx`.
    pub fn near_file(self, path: &str, known: &BTreeSet<&String>) -> Vec<String> {
        let stems = |name: &str| -> String {
            name.split('-')
                .map(|word| format!("-{}", word.trim_end_matches('s')))
                .chain(["-".into()])
                .collect()
        };
        let own: Vec<String> = names(path).map(|name| stems(&name)).collect();
        let named = known.iter().filter(|area| own.iter().any(|name| name.contains(&stems(area))));
        self.mapped(path)
            .map_or_else(|| named.map(|&area| area.clone()).collect(), |area| vec![area])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_mapping_comes_before_the_first_part_that_means_something() {
        let mapping = [("/shop", "store"), ("/shop/cart/", "checkout"), ("src/pay/**", "billing")];
        let mapping = mapping.map(|(start, area)| (start.into(), area.into())).into();
        let areas = Areas(&mapping);
        let routes = ["/shop/cart", "/shop/carts", "/shopping", "/api/v2/{}/userSettings", "/"];
        assert_eq!(
            routes.map(|route| areas.of_route(route).unwrap_or_default()),
            ["checkout", "store", "shopping", "user-settings", ""]
        );
        let known = ["cart".to_owned(), "gift-cards".into(), "art".into()];
        for path in ["src/CartView.tsx", "cart_service.py", "carts/a.js"] {
            assert_eq!(areas.near_file(path, &known.iter().collect()), ["cart"]);
        }
        assert_eq!(areas.near_file("ui/GiftCardForm.vue", &known.iter().collect()), ["gift-cards"]);
        let files = ["src/pay/card.rs", "src/tax_rates.rs", "README.md"];
        assert_eq!(
            files.map(|it| areas.of_file(it).unwrap_or_default()),
            ["billing", "tax-rates", ""]
        );
    }
}
