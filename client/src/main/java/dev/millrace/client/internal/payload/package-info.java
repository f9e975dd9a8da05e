/** Turns payloads and results into bytes and back, and refuses those that would lose a part. */
@NullMarked
package dev.millrace.client.internal.payload;

import org.jspecify.annotations.NullMarked;
