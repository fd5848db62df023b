//! The debugger, the JSON trace and the profile.
