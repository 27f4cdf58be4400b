{
  lib,
  stdenv,
  rustPlatform,
  installShellFiles,
}:
let
  manifest = lib.importTOML ../../Cargo.toml;
in
rustPlatform.buildRustPackage {
  pname = "xchecker";
  inherit (manifest.workspace.package) version;

  src = lib.cleanSource ../..;
  cargoLock.lockFile = ../../Cargo.lock;

  # aws-lc-sys brings its bindings, and needs only the C compiler of stdenv.
  nativeBuildInputs = [ installShellFiles ];

  # The black-box tests expect /usr/bin and /bin to hold what Nix's sandbox lacks. The demo stands in.
  doCheck = false;
  doInstallCheck = true;
  installCheckPhase = ''
    runHook preInstallCheck
    HOME=$(mktemp -d) $out/bin/xc demo
    runHook postInstallCheck
  '';

  postInstall = lib.optionalString (stdenv.buildPlatform.canExecute stdenv.hostPlatform) ''
    $out/bin/xc man pages
    installManPage pages/*.1
    installShellCompletion --cmd xc \
      --bash <($out/bin/xc completions bash) \
      --fish <($out/bin/xc completions fish) \
      --zsh <($out/bin/xc completions zsh)
  '';

  meta = {
    inherit (manifest.package) description;
    license = [
      lib.licenses.mit
      lib.licenses.asl20
    ];
    mainProgram = "xc";
  };
}
