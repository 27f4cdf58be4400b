{
  description = "xchecker: specs and acceptance tests, written with a language model";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
    # The Rust in nixpkgs can be older than the one that Cargo.toml requires.
    rust-overlay = {
      url = "github:oxalica/rust-overlay";
      inputs.nixpkgs.follows = "nixpkgs";
    };
  };

  outputs =
    { nixpkgs, rust-overlay, ... }:
    let
      systems = [
        "x86_64-linux"
        "aarch64-linux"
        "aarch64-darwin"
      ];
      packageFor =
        system:
        let
          pkgs = nixpkgs.legacyPackages.${system};
          rust = (rust-overlay.lib.mkRustBin { } pkgs).stable.latest.minimal;
        in
        pkgs.callPackage ./package.nix {
          rustPlatform = pkgs.makeRustPlatform {
            cargo = rust;
            rustc = rust;
          };
        };
    in
    {
      packages = nixpkgs.lib.genAttrs systems (system: {
        default = packageFor system;
      });
    };
}
