package io.wakeline.cdc.testing;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/** An open file of a {@link SimulatedDisk}. */
final class SimulatedChannel extends FileChannel {
    private final SimulatedDisk disk;
    private final String name;
    private final Inode inode;
    private long position;
    private boolean locks;

    SimulatedChannel(SimulatedDisk disk, String name, Inode inode) {
        this.disk = disk;
        this.name = name;
        this.inode = inode;
    }

    @Override
    public int read(ByteBuffer target) {
        int count = read(target, position);
        position += Math.max(0, count);
        return count;
    }

    @Override
    public int read(ByteBuffer target, long offset) {
        return disk.read(inode, target, offset);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        int count = write(source, position);
        position += count;
        return count;
    }

    @Override
    public int write(ByteBuffer source, long offset) throws IOException {
        byte[] bytes = new byte[source.remaining()];
        source.get(bytes);
        disk.write(name, inode, offset, bytes);
        return bytes.length;
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long position() {
        return position;
    }

    @Override
    public FileChannel position(long offset) {
        position = offset;
        return this;
    }

    @Override
    public long size() {
        synchronized (disk) {
            return inode.seen.size;
        }
    }

    @Override
    public FileChannel truncate(long size) throws IOException {
        if (size < size()) {
            disk.write(name, inode, size, null);
        }
        return this;
    }

    @Override
    public void force(boolean metadata) throws IOException {
        disk.sync(name, inode);
    }

    @Override
    public FileLock tryLock(long offset, long size, boolean shared) {
        if (!disk.lock(inode)) {
            throw new OverlappingFileLockException();
        }
        locks = true;
        return new FileLock(this, offset, size, shared) {
            @Override
            public boolean isValid() {
                return isOpen();
            }

            @Override
            public void release() {
                disk.unlock(inode);
            }
        };
    }

    @Override
    protected void implCloseChannel() {
        if (locks) {
            disk.unlock(inode);
        }
    }

    @Override
    public FileLock lock(long offset, long size, boolean shared) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferTo(long offset, long count, WritableByteChannel target) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long transferFrom(ReadableByteChannel source, long offset, long count) {
        throw new UnsupportedOperationException();
    }

    @Override
    public MappedByteBuffer map(MapMode mode, long offset, long size) {
        throw new UnsupportedOperationException();
    }
}
