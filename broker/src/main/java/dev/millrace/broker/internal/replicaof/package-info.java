/** Follows a Redis or Valkey primary, so that its clients can move here with no outage. */
@NullMarked
package dev.millrace.broker.internal.replicaof;

import org.jspecify.annotations.NullMarked;
