# Checks the claims in proofs/, lists each as a test of the merge request, and keeps a report.
# Set the CI/CD variable CERTENSOR_GIT to the URL of certensor's Git repository.
certensor:
  image: rust:latest
  cache:
    key: certensor
    paths: [.certensor]
  script:
    - cargo install --locked --root .certensor --git "${CERTENSOR_GIT:?set this CI/CD variable}" certensor
    # To split a long check, add `parallel: N` and --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL".
    - .certensor/bin/certensor check proofs --format junit > certensor.xml
    - .certensor/bin/certensor report proofs --html report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: certensor.xml
