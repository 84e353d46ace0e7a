//! Buffers in a GPU's memory.

/// An address in the GPU's memory. Zero is the null pointer.
#[derive(Clone, Copy)]
pub struct Address(pub u64);

/// The memory of a GPU, or of the tests' stand-in for one.
pub trait GpuMemory: Send + Sync {
    fn allocate(&self, bytes: usize) -> Address;
    fn free(&self, address: Address);
    fn clear(&self, address: Address, bytes: usize);
    fn copy(&self, to: Address, from: Address, bytes: usize);
    fn write(&self, to: Address, from: &[u8]);
    /// Copies to the CPU, after waiting for all the work that was queued before.
    fn read(&self, to: &mut [u8], from: Address);
}

/// An allocation on the GPU, which is freed when it is dropped.
pub struct Buffer {
    pub driver: &'static dyn GpuMemory,
    pub address: Address,
    pub bytes: usize,
}

impl Buffer {
    pub fn read(&self, to: &mut [f32]) {
        assert_eq!(size_of_val(to), self.bytes);
        self.driver.read(bytemuck::cast_slice_mut(to), self.address);
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let address = self.driver.allocate(self.bytes.max(1));
        self.driver.copy(address, self.address, self.bytes);
        Self { address, ..*self }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.driver.free(self.address);
    }
}
