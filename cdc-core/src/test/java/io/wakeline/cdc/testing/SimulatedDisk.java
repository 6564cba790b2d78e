package io.wakeline.cdc.testing;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * A disk in memory that knows what has been synced. A power cut keeps, drops or tears each write that was not, and loses
 * any change to a folder that was not. As on Linux, a sync that fails drops its data, which programs still see.
 */
public final class SimulatedDisk {
    /** Called before each operation that changes the disk. It may look at the disk, or throw. */
    public interface Watcher {
        void before(String operation, String path) throws IOException;
    }

    /** A name that was made (no source), moved, or removed (no target). */
    private record Link(String source, String target, Inode inode) {
        void apply(Map<String, Inode> names) {
            if (source != null) {
                names.remove(source, inode);
            }
            if (target != null) {
                names.put(target, inode);
            }
        }
    }

    private static final AtomicLong DISKS = new AtomicLong();

    final long number = DISKS.incrementAndGet();
    private final SimulatedFileSystem fileSystem = new SimulatedFileSystem(this);
    private final Map<String, Inode> names = new TreeMap<>(Map.of("/", new Inode(true)));
    private final Map<String, Inode> durableNames = new TreeMap<>(names);
    private final List<Link> unsynced = new ArrayList<>();
    private final Set<Inode> locked = new HashSet<>();
    private Watcher watcher = (operation, path) -> {};
    private BooleanSupplier syncsWork = () -> true;
    private long capacity = Long.MAX_VALUE;
    private int syncsUntilHold;
    private boolean holding;
    private long bytesRead;
    private long bytesWritten;
    private long filesOpened;

    public Path path(String name) {
        return fileSystem.getPath(name);
    }

    public synchronized void watch(Watcher newWatcher) {
        watcher = newWatcher;
    }

    /** A sync does nothing whenever this says no, as if it had been taken out of the program. */
    public synchronized void syncOnlyIf(BooleanSupplier condition) {
        syncsWork = condition;
    }

    /** Stops the thread that makes this sync from now, counted from 1, just before it. Other threads can use the disk meanwhile. */
    public synchronized void holdSync(int number) {
        syncsUntilHold = number;
    }

    public synchronized boolean isHolding() {
        return holding;
    }

    public synchronized void releaseSync() {
        syncsUntilHold = 0;
        holding = false;
        notifyAll();
    }

    public synchronized void capacity(long bytes) {
        capacity = bytes;
    }

    public synchronized long used() {
        return names.values().stream().mapToLong(inode -> inode.seen.size).sum();
    }

    public synchronized long bytesWritten() {
        return bytesWritten;
    }

    public synchronized long bytesRead() {
        return bytesRead;
    }

    public synchronized long filesOpened() {
        return filesOpened;
    }

    /** The disk as the next process finds it, if this one is killed now. */
    public synchronized SimulatedDisk afterKill() {
        SimulatedDisk next = new SimulatedDisk();
        Map<Inode, Inode> copies = new HashMap<>();
        names.forEach((name, inode) -> next.names.put(name, copies.computeIfAbsent(inode, Inode::copy)));
        durableNames.forEach((name, inode) -> next.durableNames.put(name, copies.computeIfAbsent(inode, Inode::copy)));
        unsynced.forEach(link -> next.unsynced.add(
                new Link(link.source(), link.target(), copies.computeIfAbsent(link.inode(), Inode::copy))));
        next.syncsWork = syncsWork;
        return next;
    }

    /** One of the states in which the disk can come back, if the power fails now. */
    public synchronized SimulatedDisk afterPowerCut(Random luck) {
        Map<String, Inode> surviving = new TreeMap<>(durableNames);
        unsynced.stream().filter(link -> luck.nextBoolean()).forEach(link -> link.apply(surviving));
        SimulatedDisk next = new SimulatedDisk();
        surviving.forEach((name, inode) -> {
            if (next.names.containsKey(parent(name))) {
                next.names.put(name, inode.afterPowerCut(luck));
            }
        });
        next.durableNames.putAll(next.names);
        next.syncsWork = syncsWork;
        return next;
    }

    synchronized long free() {
        return capacity == Long.MAX_VALUE ? capacity : Math.max(0, capacity - used());
    }

    synchronized Inode find(String name) throws IOException {
        Inode inode = names.get(name);
        if (inode == null) {
            throw new NoSuchFileException(name);
        }
        return inode;
    }

    synchronized Inode open(String name, boolean create) throws IOException {
        filesOpened++;
        return create && !names.containsKey(name) ? create(name, new Inode(false)) : find(name);
    }

    synchronized Inode create(String name, Inode inode) throws IOException {
        find(parent(name));
        if (names.containsKey(name)) {
            throw new FileAlreadyExistsException(name);
        }
        link("create", new Link(null, name, inode));
        return inode;
    }

    synchronized void move(String source, String target) throws IOException {
        link(target == null ? "delete" : "rename", new Link(source, target, find(source)));
    }

    synchronized List<String> list(String folder) throws IOException {
        find(folder);
        return names.keySet().stream()
                .filter(name -> !name.equals("/") && parent(name).equals(folder))
                .toList();
    }

    synchronized int read(Inode inode, ByteBuffer target, long offset) {
        int count = (int) Math.min(target.remaining(), inode.seen.size - offset);
        if (count <= 0) {
            return target.hasRemaining() ? -1 : 0;
        }
        target.put(inode.seen.bytes, (int) offset, count);
        bytesRead += count;
        return count;
    }

    /** With no bytes, truncates. */
    synchronized void write(String name, Inode inode, long offset, byte[] bytes) throws IOException {
        watcher.before(bytes == null ? "truncate" : "write", name);
        bytesWritten += bytes == null ? 0 : bytes.length;
        long room = Math.max(0, inode.seen.size - offset) + Math.min(free(), Integer.MAX_VALUE);
        inode.write(new Inode.Write(
                (int) offset, bytes == null || bytes.length <= room ? bytes : Arrays.copyOf(bytes, (int) room)));
        if (bytes != null && bytes.length > room) {
            throw new IOException("No space left on device");
        }
    }

    synchronized void sync(String name, Inode inode) throws IOException {
        if (syncsUntilHold > 0 && --syncsUntilHold == 0) {
            holding = true;
            awaitRelease();
        }
        try {
            watcher.before("sync", name);
        } catch (IOException failure) {
            inode.unsynced.clear();
            throw failure;
        }
        if (syncsWork.getAsBoolean()) {
            inode.sync();
            for (Iterator<Link> links = unsynced.iterator(); links.hasNext(); ) {
                Link link = links.next();
                if (parent(link.target() != null ? link.target() : link.source())
                        .equals(name)) {
                    link.apply(durableNames);
                    links.remove();
                }
            }
        }
    }

    synchronized boolean lock(Inode inode) {
        return locked.add(inode);
    }

    synchronized void unlock(Inode inode) {
        locked.remove(inode);
    }

    private void link(String operation, Link link) throws IOException {
        watcher.before(operation, link.target() != null ? link.target() : link.source());
        link.apply(names);
        unsynced.add(link);
    }

    private static String parent(String name) {
        return name.substring(0, Math.max(1, name.lastIndexOf('/')));
    }

    private synchronized void awaitRelease() {
        try {
            while (holding) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }
}
