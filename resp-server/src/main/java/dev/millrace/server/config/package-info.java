/** Reads and rewrites {@code redis.conf}, and reads the command line. */
@NullMarked
package dev.millrace.server.config;

import org.jspecify.annotations.NullMarked;
