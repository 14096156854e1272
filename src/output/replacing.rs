//! Helpers for replacing a file safely: keep its permissions, and get the new data to disk first.

use std::fs::{File, Metadata};
use std::io;

/// Copies a file's owner, permissions and ACL, as far as the user and the file system allow.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn copy_access(earlier: &File, metadata: &Metadata, to: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(to, None, Some(metadata.gid()));
        let _ = fchown(to, Some(metadata.uid()), None);
    }
    let _ = to.set_permissions(metadata.permissions());
    #[cfg(target_os = "linux")]
    copy_access_list(earlier, to)?;
    Ok(())
}

/// With an ACL, the mode's group bits are the ACL's mask. Without one they would become the group's
/// permissions, so failing to copy the ACL is an error.
#[cfg(target_os = "linux")]
fn copy_access_list(from: &File, to: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
    const NAME: &str = "system.posix_acl_access";
    // The maximum size of an extended attribute.
    let mut list = vec![0_u8; 1 << 16];
    match fgetxattr(from, NAME, &mut list[..]) {
        Ok(length) => fsetxattr(to, NAME, &list[..length], XattrFlags::empty()).map_err(|cause| {
            io::Error::new(cause.kind(), format!("cannot keep its access list: {cause}"))
        }),
        // The new file may have inherited an ACL from its folder.
        Err(_) => {
            let _ = fremovexattr(to, NAME);
            Ok(())
        }
    }
}

/// Starts writing the last `length` bytes to disk, so that the final sync is quick.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn start_write_back(file: &mut File, length: usize) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if length >= 1 << 16 {
        use rustix::fs::{Advice, fadvise};
        let start = io::Seek::stream_position(file)? - length as u64;
        // On dirty pages, this advice starts their write-back and drops nothing.
        let _ = fadvise(&*file, start, std::num::NonZeroU64::new(length as u64), Advice::DontNeed);
    }
    Ok(())
}

/// Unlike `drop`, reports errors: a network file system may report a full disk only on close.
pub fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file)?;
    #[cfg(not(unix))]
    drop(file);
    Ok(())
}
