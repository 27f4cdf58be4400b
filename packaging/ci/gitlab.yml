# Add to .gitlab-ci.yml. It needs no key, and takes its policy from .xchecker/policy.toml.
# Set the CI/CD variables XCHECKER_GIT, to the git URL of xchecker, and XCHECKER_REV, to a commit of it.
# Leave them unprotected, or merge requests will not see them.
xchecker-gate:
  image: rust:1.100
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # GitLab caches only what lies in the project's folder.
    CARGO_INSTALL_ROOT: $CI_PROJECT_DIR/.xchecker-install
  cache:
    key: xchecker-$XCHECKER_REV
    paths: [.xchecker-install]
    when: always
  before_script:
    # Cargo builds nothing if the cache holds this commit.
    - |
      : "${XCHECKER_GIT:?Set the CI/CD variable XCHECKER_GIT to the git URL that you install xchecker from}"
      cargo install --locked --git "$XCHECKER_GIT" ${XCHECKER_REV:+--rev "$XCHECKER_REV"} xchecker
      export PATH="$CARGO_INSTALL_ROOT/bin:$PATH"
  script:
    - xc gate --all --no-daemon
