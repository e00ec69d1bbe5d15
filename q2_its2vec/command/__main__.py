"""`python -m q2_its2vec.command` is `its2vec`."""

from q2_its2vec.command.main import main

main()
