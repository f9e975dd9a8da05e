/** The commands on places, which are stored as the members of a sorted set. */
@NullMarked
package dev.millrace.broker.internal.handler.geo;

import org.jspecify.annotations.NullMarked;
