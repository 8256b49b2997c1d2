//! EigenTrust's power iteration.

/// The fixed point of t ← (1 − a)·Cᵀt + a·p. C is `edges`, each `(from, to, weight)`, with its rows scaled to
/// sum to one. A node that trusts nobody passes its trust to `pretrusted`.
pub fn global_trust(edges: &[(usize, usize, f64)], pretrusted: &[f64], a: f64) -> Vec<f64> {
    let mut given = vec![0.0; pretrusted.len()];
    edges.iter().for_each(|&(from, _, weight)| given[from] += weight);
    let mut trust = pretrusted.to_vec();
    for _ in 0..200 {
        let stranded: f64 = trust.iter().zip(&given).filter(|(_, given)| **given == 0.0).map(|(trust, _)| trust).sum();
        let mut next: Vec<f64> = pretrusted.iter().map(|p| (a + (1.0 - a) * stranded) * p).collect();
        edges.iter().for_each(|&(from, to, weight)| next[to] += (1.0 - a) * trust[from] * weight / given[from]);
        let change: f64 = next.iter().zip(&trust).map(|(next, last)| (next - last).abs()).sum();
        trust = next;
        if change < 1e-8 {
            break;
        }
    }
    trust
}
