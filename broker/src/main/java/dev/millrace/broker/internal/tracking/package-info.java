/** Client-side caching: which clients must be told when a key changes. */
@NullMarked
package dev.millrace.broker.internal.tracking;

import org.jspecify.annotations.NullMarked;
