/** The HTTP side of a broker: the dashboard's pages and their data, metrics and health. */
@NullMarked
package dev.millrace.server.dashboard.internal;

import org.jspecify.annotations.NullMarked;
