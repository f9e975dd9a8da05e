/**
 * Carries calls between nodes, over connections on which both prove that they know the cluster's
 * key.
 */
@NullMarked
package dev.millrace.cluster.rpc;

import org.jspecify.annotations.NullMarked;
