# Checks the claims in proofs/, lists each as a test of the merge request, and keeps a report.
certensor:
  image: rust:latest
  # The repository and the commit from which certensor is built.
  variables:
    CERTENSOR_GIT: ""
    CERTENSOR_REV: ""
  cache:
    key: certensor-$CERTENSOR_REV
    paths: [.certensor]
    when: always
  script:
    - cargo install --locked --root .certensor --git "${CERTENSOR_GIT:?set it above}" --rev "${CERTENSOR_REV:?set it above}" certensor
    # To split a long check, add `parallel: N` and --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL".
    - .certensor/bin/certensor check proofs --format junit > certensor.xml || failure=$?
    - .certensor/bin/certensor report proofs --html report.html
    - exit "${failure:-0}"
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: certensor.xml
