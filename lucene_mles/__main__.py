from lucene_mles.cli import main

main()
