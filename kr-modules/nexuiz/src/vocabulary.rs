//! The symbols that formulas use. Recordings hold their numbers, so each list only grows at its end.

macro_rules! symbols {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];
            pub const WORDS: &[&str] = &[$($word),*];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }
    };
}

symbols!(State { Loading "loading", Watching "watching", Alive "alive", Dead "dead", Finished "finished" });

symbols!(Team { None "none", Red "red", Blue "blue", Yellow "yellow", Pink "pink" });

symbols!(
    /// What ends a sonar reading.
    Surface {
        Clear "clear", Wall "wall", Floor "floor", Drop "drop", Mover "mover", Water "water", Slime "slime",
        Lava "lava", Harm "harm", Teleporter "teleporter", Pad "pad",
    }
);

pub const KINDS: &[&str] = &["player", "weapon", "health", "armor", "ammo", "powerup", "flag"];

/// In the game's order: the first is its weapon 1.
pub const WEAPONS: &[&str] = &{
    let (mut names, mut index) = ([""; 16], 0);
    while index < names.len() {
        names[index] = ITEMS[index].name;
        index += 1;
    }
    names
};

pub struct Item {
    pub kind: &'static str,
    pub name: &'static str,
    /// Its model's file, without folder and extension.
    pub model: &'static str,
    /// What a player who picks it up gives off.
    pub sound: &'static str,
}

const fn item(kind: &'static str, name: &'static str, model: &'static str, sound: &'static str) -> Item {
    Item { kind, name, model, sound }
}

const fn weapon(name: &'static str, model: &'static str) -> Item {
    item("weapon", name, model, "weapons/weaponpickup")
}

pub const ITEMS: &[Item] = &[
    weapon("laser", "g_laser"),
    weapon("shotgun", "g_shotgun"),
    weapon("uzi", "g_uzi"),
    weapon("grenadelauncher", "g_gl"),
    weapon("electro", "g_electro"),
    weapon("crylink", "g_crylink"),
    weapon("nex", "g_nex"),
    weapon("hagar", "g_hagar"),
    weapon("rocketlauncher", "g_rl"),
    weapon("porto", "g_porto"),
    weapon("minstanex", "g_minstanex"),
    weapon("hook", "g_hookgun"),
    weapon("hlac", "g_hlac"),
    weapon("tuba", "g_tuba"),
    weapon("campingrifle", "g_campingrifle"),
    weapon("fireball", "g_fireball"),
    item("flag", "red", "flag_red", ""),
    item("flag", "blue", "flag_blue", ""),
    item("health", "small", "g_h1", "misc/minihealth"),
    item("health", "medium", "g_h25", "misc/mediumhealth"),
    item("health", "large", "g_h50", "misc/mediumhealth"),
    item("health", "mega", "g_h100", "misc/megahealth"),
    item("armor", "small", "g_a1", "misc/armor1"),
    item("armor", "medium", "g_armormedium", "misc/armor10"),
    item("armor", "large", "g_a50", "misc/armor17_5"),
    item("armor", "mega", "g_a25", "misc/armor25"),
    item("ammo", "shells", "a_shells", "misc/itempickup"),
    item("ammo", "bullets", "a_bullets", "misc/itempickup"),
    item("ammo", "rockets", "a_rockets", "misc/itempickup"),
    item("ammo", "cells", "a_cells", "misc/itempickup"),
    item("ammo", "fuel", "g_fuel", "misc/itempickup"),
    item("powerup", "strength", "g_strength", "misc/powerup"),
    item("powerup", "shield", "g_invincible", "misc/powerup_shield"),
    item("powerup", "jetpack", "g_jetpack", "misc/itempickup"),
    item("powerup", "regeneration", "g_fuelregen", "misc/itempickup"),
];

/// A place in [`ITEMS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemType(u8);

impl ItemType {
    pub fn numbered(number: u8) -> Option<ItemType> {
        (usize::from(number) < ITEMS.len()).then_some(ItemType(number))
    }

    pub fn with_model(model: &str) -> Option<ItemType> {
        ITEMS.iter().position(|item| item.model == model).map(|index| ItemType(index as u8))
    }

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn item(self) -> &'static Item {
        &ITEMS[usize::from(self.0)]
    }
}
