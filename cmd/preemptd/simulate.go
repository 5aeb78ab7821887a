package main

type simCommands struct{}
