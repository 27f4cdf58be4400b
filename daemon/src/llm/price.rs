//! What a call costs.

use std::collections::BTreeMap;

use xchecker_protocol::job::Usage;

use super::call::{Tokens, Yield};
use super::provider::Provider;
use crate::config::{Dollars, Price, Project};

const BYTES_PER_TOKEN: u64 = 4;
/// A long document.
const EXPECTED_OUTPUT_TOKENS: u64 = 4000;

/// Charged for a model of unknown price. It errs high, so that a budget errs on the safe side.
const UNKNOWN: Price = rates(15.0, 75.0, 15.0, 15.0);

const fn rates(input: f64, output: f64, cache_write: f64, cache_read: f64) -> Price {
    Price {
        input: Dollars(input),
        output: Dollars(output),
        cache_write: Some(Dollars(cache_write)),
        cache_read: Some(Dollars(cache_read)),
    }
}

fn list_price(model: &str, tokens: Tokens) -> Option<Price> {
    match super::anthropic::model_id(model) {
        "claude-haiku-5-5" if tokens.all_input().saturating_add(tokens.output) > 100_000 => {
            Some(rates(0.50, 2.50, 0.625, 0.05))
        }
        "claude-haiku-5-5" => Some(rates(0.10, 0.50, 0.125, 0.01)),
        "claude-sonnet-5-6" => Some(rates(2.0, 10.0, 2.50, 0.10)),
        "claude-opus-5-6" => Some(rates(4.0, 20.0, 5.0, 0.20)),
        _ => None,
    }
}

fn cost(price: &Price, tokens: Tokens) -> f64 {
    let parts = [
        (tokens.input, price.input),
        (tokens.output, price.output),
        (tokens.cache_write, price.cache_write.unwrap_or(price.input)),
        (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
    ];
    parts.iter().map(|(count, rate)| *count as f64 * rate.0 / 1e6).sum()
}

/// What a call that sends `sent_bytes` is expected to use.
pub fn estimate(project: &Project, provider: &Provider, sent_bytes: usize) -> Usage {
    let tokens = Tokens {
        input: sent_bytes as u64 / BYTES_PER_TOKEN,
        output: EXPECTED_OUTPUT_TOKENS,
        ..Tokens::default()
    };
    let expected = Yield { tokens: Some(tokens), ..Yield::default() };
    Usage { estimated: true, ..usage(project, provider, sent_bytes, &expected) }
}

/// The usage of one call that sent `sent_bytes`. A lower price would lift the user's ceiling, so
/// the project's own counts only once it is trusted.
pub fn usage(project: &Project, provider: &Provider, sent_bytes: usize, yielded: &Yield) -> Usage {
    let [asked, trusted] = [&project.config.prices, &project.trusted_prices()]
        .map(|prices| usage_at(prices, provider, sent_bytes, yielded));
    if asked.cost_usd >= trusted.cost_usd { asked } else { trusted }
}

/// The configured price counts first, then the provider's own figure, then the list price.
fn usage_at(
    prices: &BTreeMap<String, Price>,
    provider: &Provider,
    sent_bytes: usize,
    yielded: &Yield,
) -> Usage {
    let written = (yielded.text.len() as u64).div_ceil(BYTES_PER_TOKEN);
    let guess = || Tokens {
        input: sent_bytes as u64 / BYTES_PER_TOKEN,
        output: written,
        ..Tokens::default()
    };
    let (tokens, mut estimated) = match yielded.tokens {
        Some(tokens) => (tokens, false),
        None if written > 0 => (guess(), true),
        None => (Tokens::default(), false),
    };
    let names = || yielded.model.iter().chain([&provider.model, &provider.requested]);
    let cost_usd = if let Some(price) = names().find_map(|name| prices.get(name)) {
        cost(price, tokens)
    } else if let Some(reported) = yielded.cost {
        reported.max(0.0)
    } else if provider.is_local() {
        0.0
    } else if let Some(price) = names().find_map(|name| list_price(name, tokens)) {
        cost(&price, tokens)
    } else {
        estimated |= tokens.output > 0;
        cost(&UNKNOWN, tokens)
    };
    Usage {
        calls: 1,
        tokens_input: tokens.all_input(),
        tokens_output: tokens.output,
        cost_usd,
        estimated,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_are_charged_at_their_own_rates() {
        let tokens =
            Tokens { input: 10_000, cache_write: 4_000, cache_read: 50_000, output: 2_000 };
        let dollars = cost(&list_price("sonnet", tokens).unwrap(), tokens);
        assert!((dollars - (0.02 + 0.01 + 0.005 + 0.02)).abs() < 1e-9, "{dollars}");
    }
}
