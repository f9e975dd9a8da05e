/** Places on the Earth as sorted-set scores, and searches among them. */
@NullMarked
package dev.millrace.broker.internal.geo;

import org.jspecify.annotations.NullMarked;
