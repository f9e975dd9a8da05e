/** Starts a broker's dashboard, with its metrics and its health check. */
@NullMarked
package dev.millrace.server.dashboard;

import org.jspecify.annotations.NullMarked;
