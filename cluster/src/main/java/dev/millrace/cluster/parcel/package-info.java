/** Carries byte strings of any size between nodes, in parcels of a bounded size. */
@NullMarked
package dev.millrace.cluster.parcel;

import org.jspecify.annotations.NullMarked;
