package dev.millrace.compat.differential;

/** The two servers' replies to one command. */
record Replies(Frame redis, Frame millrace) {}
