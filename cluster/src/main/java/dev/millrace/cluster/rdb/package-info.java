/**
 * Imports an RDB file into a cluster, and backs a cluster up to one. It runs in {@code
 * millrace-cluster}.
 */
@NullMarked
package dev.millrace.cluster.rdb;

import org.jspecify.annotations.NullMarked;
