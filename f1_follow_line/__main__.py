from f1_follow_line.cli import main

main()
