package main

type offlineCommands struct{}
